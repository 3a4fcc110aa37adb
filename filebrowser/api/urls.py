from django.urls import path, re_path

from filebrowser.api import contents, folders, operations, tus

urlpatterns = [
    path("", folders.Files.as_view(), name="files"),
    path("entry/", folders.OneEntry.as_view()),
    path("rename/", folders.Rename.as_view()),
    path("size/", folders.Size.as_view()),
    path("clashes/", folders.Clashes.as_view()),
    path("places/", folders.Places.as_view()),
    path("bookmarks/", folders.Bookmarks.as_view()),
    path("content/", contents.Content.as_view(), name="content"),
    path("archive/", contents.Archive.as_view()),
    # `curl -T` adds its file's name to an address that ends with a slash.
    re_path(r"^content/[^/]+$", contents.Content.as_view(schema=None)),
    re_path(r"^archive/[^/]+$", contents.Archive.as_view(schema=None)),
    path("uploads/", tus.Uploads.as_view()),
    path("uploads/<uuid:pk>", tus.Upload.as_view(), name="upload"),
    path("operations/", operations.Operations.as_view()),
    path("operations/<uuid:pk>/", operations.OneOperation.as_view()),
    path("operations/<uuid:pk>/cancel/", operations.CancelOperation.as_view()),
]
