"""The playground: an admin page that chats through the operations of the API."""
