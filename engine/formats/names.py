from typing import Literal, get_args

FormatName = Literal["openai-chat", "openai-compatible", "openai-responses", "anthropic", "gemini"]

FORMAT_NAMES: tuple[FormatName, ...] = get_args(FormatName)
