"""FrankenAgent: a language model infers what each body part does from a clip's captions and actions."""

import json
import os
from typing import Any

import openai

from kinescore import checks
from kinescore.errors import KinescoreError
from kinescore.score import TRACKS, Block

KEY_VARIABLE = "KINESCORE_LLM_KEY"
"""Not OPENAI_API_KEY, which is often set for other work and would then be sent to whichever endpoint is named."""
PARTS = TRACKS[1:]
UNKNOWN = "unknown"
LONGEST_LABEL = 60  # characters
ATTEMPTS = 3  # at a reply that is valid
RETRIES = 5  # of a request; the client backs off, and heeds Retry-After

_BRIEF = (
    "You label motion capture that you cannot see. Given what a clip is about and one action in it, say what each "
    f"body part must be doing during that action, in one to four words, starting with a verb. Answer {UNKNOWN} for a "
    "part unless the action makes it certain. Left is the performer's left. The trajectory is how the whole body "
    f"travels. Reply with one JSON object, whose keys are {', '.join(PARTS)}."
)
_EXAMPLES = {
    ("someone ties a shoe", "tie a shoelace"): {
        "trajectory": "stay in place",
        "spine": "bend forward",
        "head": "look down",
        "left_arm": "tie a lace",
        "right_arm": "tie a lace",
    },
    ("hail a taxi from the kerb", "walk forward with the right hand up"): {
        "trajectory": "move forward",
        "right_arm": "raise overhead",
        "left_leg": "step",
        "right_leg": "step",
    },
}
_SCHEMA = {
    "type": "object",
    "properties": {part: {"type": "string"} for part in PARTS},
    "required": PARTS,
    "additionalProperties": False,
}


class BadReply(KinescoreError):
    """The endpoint works, but this clip got no usable answer."""


class Agent:
    def __init__(self, endpoint: str, model: str) -> None:
        if not endpoint.lower().startswith(("http://", "https://")):
            raise KinescoreError(f"the endpoint must start with http:// or https://, not {checks.shown(endpoint)}")
        self.model, self._key = model, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise KinescoreError(f"{KEY_VARIABLE} holds a character that no key has")
        try:
            self._client = openai.OpenAI(
                base_url=endpoint, api_key=self._key or "none", max_retries=RETRIES, timeout=120
            )
        except Exception as error:  # the client passes on its transport's own exceptions
            raise KinescoreError(f"cannot use the endpoint {checks.shown(endpoint)}: {error}") from None

    def label(self, captions: list[str], actions: list[Block]) -> dict[str, list[Block]]:
        """Part labels that last as long as their actions do. The times are ours, so a reply cannot misplace them."""
        answers = {text: self._ask(" / ".join(captions), text) for text in dict.fromkeys(a.text for a in actions)}
        return {
            part: [a._replace(text=answers[a.text][part]) for a in actions if answers[a.text][part] != UNKNOWN]
            for part in PARTS
        }

    def _ask(self, about: str, action: str) -> dict[str, str]:
        messages = [{"role": "system", "content": _BRIEF}]
        for question, answer in _EXAMPLES.items():
            shown = json.dumps({part: answer.get(part, UNKNOWN) for part in PARTS})
            messages += [_question(*question), {"role": "assistant", "content": shown}]
        messages.append(_question(about, action))
        for _ in range(ATTEMPTS):
            reply = self._complete(messages)
            try:
                return _parse(reply)
            except KinescoreError as error:
                fault = str(error)
            messages += [{"role": "assistant", "content": reply}, {"role": "user", "content": f"{fault}. Try again."}]
        raise BadReply(f"no valid reply about {checks.shown(action)} in {ATTEMPTS} attempts: {fault}")

    def _complete(self, messages: Any) -> str:
        form: Any = {"type": "json_schema", "json_schema": {"name": "parts", "strict": True, "schema": _SCHEMA}}
        try:
            reply = self._client.chat.completions.create(model=self.model, messages=messages, response_format=form)
            return self._without_key(reply.choices[0].message.content or "")
        except openai.OpenAIError as error:
            hint = f" The key is read from {KEY_VARIABLE}." if isinstance(error, openai.AuthenticationError) else ""
            raise KinescoreError(f"the endpoint failed: {self._without_key(str(error))[:300]}{hint}") from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise KinescoreError("the endpoint's answer is no chat completion; does its address end in /v1?") from None

    def _without_key(self, text: str) -> str:
        """Some servers quote a request's headers back."""
        return text.replace(self._key, "[key]") if self._key else text


def _question(about: str, action: str) -> dict[str, str]:
    return {"role": "user", "content": json.dumps({"clip": about, "action": action})}


def _parse(reply: str) -> dict[str, str]:
    """A server that does not enforce the schema may wrap the object in prose or in a code fence."""
    given = checks.mapping("the reply", checks.parse_json(reply[reply.find("{") : reply.rfind("}") + 1]), PARTS)
    labels = {part: checks.words(part, given.get(part, UNKNOWN)).strip(".") for part in PARTS}
    for part, label in labels.items():
        if len(label) > LONGEST_LABEL or (label and not any(character.isalpha() for character in label)):
            raise KinescoreError(f"{part} must be a few words or {UNKNOWN}, not {checks.shown(label)}")
    echo = len(set(labels.values())) == 1  # a small model's way of not knowing is to repeat the action for every part
    return {part: UNKNOWN if echo or label in ("", "none", "n/a") else label for part, label in labels.items()}
