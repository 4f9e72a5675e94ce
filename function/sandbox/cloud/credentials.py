"""Fake access keys, and whose they are."""

import math
from collections.abc import Callable
from typing import NamedTuple

from function.sandbox.cloud.model import AwsError, Caller


class Session(NamedTuple):
    account: str
    party: str
    expires: float


class Credentials:
    """Issues access keys, and knows which roles may be assumed."""

    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self.roles: set[tuple[str, str]] = set()
        self._sessions: dict[str, Session] = {}

    def permanent(self, account: str, party: str) -> str:
        """Return a key that never expires."""
        key = f"SANDBOX{party.upper()}{account}"
        self._sessions[key] = Session(account, party, math.inf)
        return key

    def temporary(self, account: str, party: str, seconds: float) -> tuple[str, float]:
        """Return a new key and when it expires."""
        key = f"SANDBOXSESSION{len(self._sessions):06}"
        self._sessions[key] = Session(account, party, self.now() + seconds)
        return key, self._sessions[key].expires

    def expire(self) -> None:
        """End every assumed role's session early."""
        for key, session in list(self._sessions.items()):
            if session.expires < math.inf:
                self._sessions[key] = session._replace(expires=0)

    def caller(self, key: str, region: str) -> Caller:
        """Return who signs with a key."""
        session = self._sessions.get(key)
        if session is None:
            raise AwsError("AuthFailure", "AWS was not able to validate the credentials", 401)
        if self.now() >= session.expires:
            raise AwsError("RequestExpired", "Request has expired.")
        return Caller(session.account, region, session.party)
