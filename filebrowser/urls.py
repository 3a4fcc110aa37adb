from django.urls import path

from filebrowser.views import browse, changes, contents, tray

urlpatterns = [
    path("", browse.home, name="files"),
    path("<slug:cluster>/", browse.browse, name="browse"),
    path("<slug:cluster>/bookmark/", browse.bookmark, name="bookmark"),
    path("<slug:cluster>/size/", browse.size, name="folder-size"),
    path("<slug:cluster>/preview/", contents.preview, name="preview"),
    path("<slug:cluster>/text/", contents.more_text, name="more-text"),
    path("<slug:cluster>/frame/", contents.framed, name="framed"),
    path("<slug:cluster>/edit/", contents.edit, name="edit-file"),
    path("<slug:cluster>/download/", contents.download, name="download"),
    path("<slug:cluster>/zip/", contents.download_zip, name="download-zip"),
    path("<slug:cluster>/operations/", tray.operations_tray, name="operations"),
    path("<slug:cluster>/operations/<uuid:pk>/", tray.stop_operation, name="stop-operation"),
    *(path(f"<slug:cluster>/{verb}/", changes.change, {"verb": verb}, name="change-files") for verb in changes.CHANGES),
    *(
        path(f"<slug:cluster>/as-{role}/", changes.into_job, {"role": role}, name="into-job")
        for role in ("job", "input")
    ),
]
