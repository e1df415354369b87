name: jail
description: Runs a step in a jail, and reports what was refused, held and changed.

inputs:
  run:
    description: The step's script, for bash.
    required: true
  options:
    description: Options for jail, quoted as in a shell, such as "-p claude --timeout 20m".
    default: ''
  isolation:
    description: '"landlock" for a job in a container, where namespaces are forbidden. It is weaker.'
    default: ''
  working-directory:
    description: Where the script starts.
    default: .
  binary:
    description: The path of a jail that is installed already. Without it, jail is built.
    default: ''

outputs:
  exit-code:
    description: Jail's exit status.
    value: ${{ steps.jail.outputs.exit-code }}
  report:
    description: The path of the JSON summary, as --report writes it.
    value: ${{ steps.jail.outputs.report }}
  patch:
    description: The path of a patch of what the script changed or committed; empty if there is none.
    value: ${{ steps.jail.outputs.patch }}

runs:
  using: composite
  steps:
    - id: jail
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # In variables, no input is ever parsed by the runner's shell.
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_ISOLATION: ${{ inputs.isolation }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: exec python3 -I "$GITHUB_ACTION_PATH/packaging/github_action.py"
