// [[command.rule]]: refuses a program with given words, or asks the user first. The supervisor runs
// it. It guards against mistakes only: a hostile command can copy a program under another name.
#pragma once

#include "feature_table.h"

namespace jail::command_rules {

extern const Feature kFeature;

}  // namespace jail::command_rules
