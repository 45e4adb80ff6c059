"""The tool that the chats share. The facet `order_lookup` lets it through to the model."""

from facetry_client import ToolCall

TOOLS = [
    {
        "name": "order_status",
        "description": "Finds an order by its number.",
        "parameters": {
            "type": "object",
            "properties": {"number": {"type": "integer"}},
            "required": ["number"],
        },
    }
]
ORDERS = {"1042": {"item": "Touring bicycle", "status": "shipped", "arrives": "Thursday"}}


def run(call: ToolCall) -> dict[str, object]:
    """The call's result. A model may send any arguments, so a miss is a result too."""
    if order := ORDERS.get(str(call.arguments.get("number"))):
        return {"id": call.id, "content": order}
    return {"id": call.id, "content": "There is no such order.", "is_error": True}
