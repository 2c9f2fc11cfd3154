"""The server's configuration, read from ULAM_* environment variables."""

from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal

import limits
from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ulam.places import default_data_dir
from ulam.schemas.users import Role


class Settings(BaseSettings):
    # An error about a setting must not repeat a password to the log.
    model_config = SettingsConfigDict(
        env_prefix="ULAM_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=default_data_dir)
    database_url: str | None = None
    redis_url: str | None = None
    admin_token: SecretStr | None = None
    cache_megabytes: int = Field(1024, ge=1)
    rate_limit: str = "1000/second"
    cors_origins: Annotated[list[str], NoDecode] = []
    metrics_token: SecretStr | None = None
    webhook_networks: Annotated[list[IPv4Network | IPv6Network], NoDecode] = []
    public_url: str | None = Field(None, pattern=r"^https?://[^\s?#]+$")
    oidc_issuer: str | None = Field(None, pattern=r"^https?://[^\s?#]+$")
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str = Field("openid email profile", pattern=r"\bopenid\b")
    oidc_roles: Annotated[list[tuple[str, Role]], NoDecode] = []
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{self.data_dir.resolve() / 'ulam.db'}"

    @field_validator("rate_limit", "log_level", mode="before")
    @classmethod
    def _in_any_case(cls, value: str) -> str:
        return value.strip().lower()

    @field_validator("rate_limit")
    @classmethod
    def _is_a_rate(cls, value: str) -> str:
        try:
            if value == "off" or all(rate.amount for rate in limits.parse_many(value)):
                return value
        except ValueError:
            pass
        raise ValueError(f"{value!r} is not a rate such as 100/second or 5000/hour, nor off")

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, value: str | None) -> str | None:
        if value and not value.startswith(("redis://", "rediss://")):
            raise ValueError("it must start with redis:// or rediss://")
        return value

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, value: str | list[str]) -> list[str]:
        listed = value.replace(",", " ").split() if isinstance(value, str) else value
        # As browsers send them, which is how they are compared.
        origins = [origin.rstrip("/").lower() for origin in listed]
        for origin in origins:
            scheme, _, host = origin.partition("://")
            if origin != "*" and not (scheme.isalpha() and host and "/" not in host):
                raise ValueError(f"{origin!r} is not an origin such as https://example.com, nor *")
        return origins

    @field_validator("webhook_networks", mode="before")
    @classmethod
    def _split_networks(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("oidc_roles", mode="before")
    @classmethod
    def _split_rules(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        rules = [rule.rpartition("=") for rule in value.split(",") if rule.strip()]
        if not all(who.strip() for who, _, _ in rules):
            raise ValueError("each rule must be WHO=ROLE, such as *@example.com=viewer")
        return [(who.strip(), role.strip()) for who, _, role in rules]
