"""The server's configuration, read from ULAM_* environment variables."""

from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from ulam.places import default_data_dir


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ULAM_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=default_data_dir)
    database_url: str | None = None
    redis_url: str | None = None
    admin_token: SecretStr | None = None
    cache_megabytes: int = Field(1024, ge=1)

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir.resolve() / 'ulam.db'}"
