from rest_framework.routers import SimpleRouter

from facets.views import FacetViewSet

router = SimpleRouter(use_regex_path=False)
router.register("facets", FacetViewSet)

urlpatterns = router.urls
