"""A small system that answers questions about a story, by calling the service.

    kb ingest examples && kb induce && kb serve &
    python examples/story_qa.py [http://127.0.0.1:8000]

It needs nothing but Python. The story says what happened, and the service knows what goes without
saying. A language model wrote the story.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

STORY = """\
My car was in the shop, so on Monday I took the bus to work. I walked to the stop on Elm Street
and waited for the bus in the rain. It was ten minutes late. I found a seat next to the window.
I got off the bus downtown."""
QUESTIONS = {
    "When did they pay the fare?": ["After they got off the bus", "After they got on the bus"],
    "When did they press the stop button?": ["Before getting off", "Before the bus came"],
    "Did they pay the fare before they got off the bus?": [],
    "When did they buy the car?": ["Last year", "In May"],
}


def answer(service: str, story: str, question: str, options: list[str]) -> str:
    """Return the likeliest option, or without options the service's sentence."""
    body = {"question": question, "context": story, "options": options}
    request = Request(f"{service}/v1/ask", json.dumps(body).encode())
    request.add_header("Content-Type", "application/json")
    if token := os.environ.get("KB_TOKEN"):
        request.add_header("Authorization", f"Bearer {token}")
    with urlopen(request, timeout=60) as response:
        asked = json.load(response)
    if asked["reply"] == "unknown":  # here a larger system would try its other sources
        return "I can't tell."
    said = asked["options"][0]["text"] if options else asked["sentence"]
    return f"{said} ({asked['probability']:.0%})"


def main(service: str = "http://127.0.0.1:8000") -> None:
    print(STORY, end="\n\n")
    try:
        for question, options in QUESTIONS.items():
            print(f"{question}\n    {answer(service.rstrip('/'), STORY, question, options)}")
    except HTTPError as error:
        sys.exit(f"The service answered {error.code}: {error.read().decode()}")
    except OSError as error:
        sys.exit(f"{service} can't be reached. Is `kb serve` running? {error}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
