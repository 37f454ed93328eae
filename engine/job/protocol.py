"""protocol.toml: the rules of a job. Each kind of job adds its own settings."""

from pydantic import Field

from engine.job.harness import Settings


class Protocol(Settings):
    kind: str
    runs: int = Field(default=1, ge=1, le=1000)

    def files(self) -> dict[str, str]:
        """The files that it names, by setting. They are frozen with it."""
        return {}
