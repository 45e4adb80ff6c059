"""A speech pipeline that keeps its own prompt, and only wants a persona's text and its voice."""

import os

from facetry_client import Facetry

facetry = Facetry(os.environ["FACETRY_URL"], os.environ["FACETRY_KEY"])

persona = facetry.snippets.get("persona-sage")
# A snippet's own text is as it was typed. Sections add labels and fill in the placeholders.
sections = facetry.sections(
    [{"label": "PERSONA", "snippet": persona.identifier}, {"label": "TONE", "tag": "friendly"}],
    variables={"company": "Larkspur Cycles"},
)
print(f"Voice: {persona.metadata.get('voice', 'alloy')}")
print(sections.text)
