"""The admin site, and what the admins of the library's records share."""
