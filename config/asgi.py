"""The entry point for an ASGI server: `config.asgi:application`. It serves the relay too."""

# First, because importing it sets Django up.
from config.wsgi import answer

# isort: split
from config.http.dispatch.dispatcher import Dispatcher

application = Dispatcher(answer)
