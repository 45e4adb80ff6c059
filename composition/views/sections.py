from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from composition import sections
from composition.serializers.sections import SectionsSerializer, SectionsTextSerializer
from engine.variables import as_texts


class SectionsView(APIView):
    @extend_schema(request=SectionsSerializer, responses=SectionsTextSerializer)
    def post(self, request: Request) -> Response:
        """Live snippets as labelled blocks, for a prompt that the caller assembles itself."""
        given = SectionsSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        text, warnings = sections.render(
            [sections.Section(**section) for section in given.validated_data["sections"]],
            as_texts(given.validated_data.get("variables", {})),
        )
        return Response(SectionsTextSerializer({"text": text, "warnings": warnings}).data)
