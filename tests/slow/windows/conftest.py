import pytest
from wine import Machine, build_command


@pytest.fixture(scope="session")
def machine(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("wine").resolve(), build_command())
    yield machine
    machine.stop()
