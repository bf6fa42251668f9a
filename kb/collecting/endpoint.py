"""Asking an OpenAI-compatible server, so that it gets no secret but the one meant for it.

The official client would send whatever OPENAI_API_KEY, OPENAI_ADMIN_KEY, OPENAI_ORG_ID,
OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS hold, follow redirects, and send plain HTTP through
HTTP_PROXY even to loopback. So it is given no key, and every request's headers are written here.
"""

import os
import re
from contextlib import suppress
from ipaddress import ip_address

from kb.errors import EndpointError, InputError, SetupError

try:
    import openai
except ModuleNotFoundError as error:
    raise SetupError(
        "Collecting from a model needs the openai package: pip install 'scriptkb[collect]'."
    ) from error

import httpx2  # it comes with openai

KEY_VARIABLE = "KB_COLLECT_API_KEY"
# The client retries lost connections and statuses 408, 409, 429 and 5xx. It waits as long as
# Retry-After says, or else backs off exponentially with jitter.
_RETRIES = 5
_MOST_TOKENS = 4_000  # which leaves room for a model that reasons first
_MOST_QUOTED = 300
_SHORTEST_SECRET = 8  # a placeholder for a local server, such as "x" or "none", occurs in any text


class Endpoint:
    """An endpoint answers prompts with one model. Threads may share it."""

    def __init__(self, url: str, model: str) -> None:
        self._model, self._key = model, os.environ.get(KEY_VARIABLE, "").strip()
        self._url = _checked_url(url, has_key=bool(self._key))
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} must be ASCII characters, without spaces.")
        transport = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=self._url.scheme == "https",  # a proxy then sees only a tunnel
            event_hooks={"request": [self._write_headers]},
        )
        self._client = openai.OpenAI(
            base_url=self._url, api_key="unused", max_retries=_RETRIES, http_client=transport
        )

    def answer(self, prompt: str) -> str:
        """Return the model's answer. It is empty if that was cut short, withheld or unsafe."""
        try:
            choice = self._client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": prompt}],
                max_completion_tokens=_MOST_TOKENS,
            ).choices[0]
            content, reason = choice.message.content, choice.finish_reason
        except openai.APIError as error:
            raise EndpointError(self._explained(error)) from None  # the cause may quote the key
        except (ValueError, LookupError, TypeError, AttributeError):  # the client checks no shape
            raise EndpointError(
                f"{self._url} did not answer with a chat completion. Check --endpoint."
            ) from None
        if not isinstance(content, str) or reason in ("length", "content_filter"):
            return ""
        return "" if self._without_key(content) != content else content

    def close(self) -> None:
        self._client.close()

    def _write_headers(self, request: httpx2.Request) -> None:
        headers = {
            "Host": request.url.netloc.decode(),
            "User-Agent": "scriptkb",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "Content-Length": str(len(request.content)),
        }
        secret = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        request.headers = httpx2.Headers(headers | secret)

    def _explained(self, error: openai.APIError) -> str:
        if not isinstance(error, openai.APIStatusError):
            return f"{self._url} can't be reached: {self._quoted(error.__cause__ or error)}"
        status = f"{self._url} answered with status {error.status_code}"
        if isinstance(error, openai.AuthenticationError):  # servers quote part of a wrong key
            return f"{status}. {'Check' if self._key else 'Set'} {KEY_VARIABLE}."
        if error.response.is_redirect:
            return f"{status}, a redirect, which is not followed. Give the final address."
        said = error.body.get("message", "") if isinstance(error.body, dict) else error.body
        if isinstance(error, openai.NotFoundError):
            status += " (check --model, and that --endpoint is whole: most end in /v1)"
        return f"{status}: {self._quoted(said)}" if said else f"{status}."

    def _quoted(self, said: object) -> str:
        return " ".join(self._without_key(str(said)).split())[:_MOST_QUOTED].rstrip(".") + "."

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _checked_url(given: str, has_key: bool) -> httpx2.URL:
    """Parse an address as the client will. No refusal repeats it, since it may hold a secret."""
    url = httpx2.URL()
    with suppress(httpx2.InvalidURL, UnicodeError):
        url = httpx2.URL(given)
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 1 << 16:
        raise InputError("The endpoint must be an address such as http://127.0.0.1:8080/v1.")
    if url.userinfo or url.query or url.fragment:
        raise InputError(f"Give the endpoint without a user, ? or #. A key goes in {KEY_VARIABLE}.")
    if has_key and url.scheme == "http" and not _is_loopback(url.host):
        raise InputError(
            f"{KEY_VARIABLE} would go unencrypted to {url.host}. Use https, or unset the key."
        )
    return url


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
