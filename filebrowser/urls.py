from django.urls import path

from filebrowser import views

urlpatterns = [
    path("", views.home, name="files"),
    path("<slug:cluster>/", views.browse, name="browse"),
    path("<slug:cluster>/preview/", views.preview, name="preview"),
    path("<slug:cluster>/download/", views.download, name="download"),
    path("<slug:cluster>/zip/", views.download_folder, name="download-folder"),
]
