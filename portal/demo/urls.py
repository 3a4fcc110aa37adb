from django.urls import path

from portal import urls
from portal.demo import site

urlpatterns = [path("demo/<str:secret>/", site.sign_in, name="demo"), *urls.urlpatterns]
