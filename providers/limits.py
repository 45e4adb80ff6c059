"""How long a provider may take, and how much it may send. docs/limits.md states them for users."""

from engine.limits import MEGABYTE

CONNECT_SECONDS: float = 10
FIRST_CHUNK_SECONDS: float = 120
SILENCE_SECONDS: float = 120
ANSWER_SECONDS: float = 600  # of an answer that is not streamed
STREAM_SECONDS: float = 3600
# Each token of a stream comes wrapped in an event of some hundred bytes.
STREAM_BYTES = 64 * MEGABYTE
