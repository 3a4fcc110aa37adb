from django.urls import path

from portal import urls
from portal.demo import site

handler404, handler500 = urls.handler404, urls.handler500
urlpatterns = [path("demo/<str:secret>/", site.sign_in, name="demo"), *urls.urlpatterns]
