"""The checked-in schema."""

import yaml

from tests.deployments import ROOT

TEXT = (ROOT / "docs/openapi.yaml").read_text(encoding="utf-8")
SCHEMA = yaml.load(TEXT, yaml.CSafeLoader)
OPERATIONS = {
    operation["operationId"]: operation | {"method": method, "path": path}
    for path, methods in SCHEMA["paths"].items()
    for method, operation in methods.items()
}
