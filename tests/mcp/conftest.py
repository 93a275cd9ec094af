import pytest
from wire import POLICY, Wire


@pytest.fixture
def start(project):
    wires = []

    def start(policy=POLICY, *options):
        wires.append(Wire(project, policy, options))
        return wires[-1]

    yield start
    for wire in wires:
        if wire.process.returncode is None:
            wire.process.terminate()
            wire.close()
