import subprocess
import sys
from pathlib import Path

import offline
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.mark.parametrize(
    "framework", ["langchain", "langgraph", "openai_agents", "pydantic_ai", "google_adk", "claude", "fastmcp"]
)
def test_an_example_runs_with_no_key_and_no_network(framework):
    command = [*offline.UNSHARE, offline.__file__, sys.executable, EXAMPLES / f"with_{framework}.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    for text in ("Held: Production needs sign-off.", "vendor/ is off limits.", "contents of prod/config"):
        assert text in done.stdout
