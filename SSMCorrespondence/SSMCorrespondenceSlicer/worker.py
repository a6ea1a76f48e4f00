"""The child process's script: the command line of the library in the folder that it is given.

`python -m` would take a copy that pip has installed, since Slicer's launcher puts site-packages
before PYTHONPATH. Worker processes inherit this process's path.
"""

import runpy
import sys

if __name__ == "__main__":
    sys.path.insert(0, sys.argv.pop(1))
    runpy.run_module("SSMCorrespondenceLib", run_name="__main__")
