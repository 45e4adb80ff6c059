from rest_framework.routers import SimpleRouter

from snippets.views import SnippetViewSet

router = SimpleRouter(use_regex_path=False)
router.register("snippets", SnippetViewSet)

urlpatterns = router.urls
