import json
from typing import NamedTuple

import pytest
from boresight.pipeline.cli import main


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def words(self):
        """Standard output without its wrapping and alignment."""
        return " ".join(self.out.split())

    def json(self, *columns):
        assert self.status in (0, 1), self.err
        return [tuple(row[name] for name in columns) if columns else row for row in json.loads(self.out)]


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return Answer(status, *capsys.readouterr())

    return call
