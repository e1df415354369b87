"""usage: cpython_suite.py NAME...

Runs these modules or cases of CPython's own tests, with their files in the current folder. Prints
how many ran without being skipped, and then the name of each that failed.
"""

import os
import sys
import tempfile
import unittest

if __name__ == "__main__":
    os.environ["TMPDIR"] = tempfile.tempdir = os.getcwd()
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Some tests print.
    suite = unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])
    result = unittest.TextTestRunner().run(suite)
    failed = {case.id().split()[0] for case, _ in result.failures + result.errors}
    print(result.testsRun - len(result.skipped), *sorted(failed), sep="\n", file=report, flush=True)
