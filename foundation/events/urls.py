from django.urls import path

from foundation.events.views import EventsView

urlpatterns = [path("events/", EventsView.as_view(), name="events")]
