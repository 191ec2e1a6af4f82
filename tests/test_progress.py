import os
import subprocess
import sys

import pytest

KILLED_WITH_THE_LOCK = """
import os, signal
from cbirlab._support.progress import progress_bar

bar = progress_bar(total=1)
if not (child := os.fork()):
    with bar.get_lock():
        os.kill(os.getpid(), signal.SIGKILL)
os.waitpid(child, 0)
print(list(progress_bar(range(3))))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_that_is_killed_while_drawing_does_not_stop_its_parent():
    said = subprocess.check_output([sys.executable, "-c", KILLED_WITH_THE_LOCK], timeout=60)
    assert said.strip() == b"[0, 1, 2]"
