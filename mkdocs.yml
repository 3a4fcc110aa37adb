# `./run manual` builds the site. The portal's Help reads `nav` and `markdown_extensions` from here too.
site_name: hpcportal
theme:
  name: readthedocs
  highlightjs: false  # It would come from another host.
extra_css: [site.css]
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [fenced_code, tables, toc]
nav:
  - index.md
  - Tutorials:
      - tutorials/first-job.md
      - tutorials/sweep.md
      - tutorials/jupyterlab.md
      - For administrators:
          - tutorials/centre.md
  - How-to guides:
      - how-to/jobs.md
      - how-to/after-a-job.md
      - how-to/results.md
      - how-to/pipelines.md
      - how-to/workflows.md
      - how-to/files.md
      - how-to/clusters.md
      - how-to/web-applications.md
      - how-to/terminals.md
      - how-to/colleagues.md
      - how-to/usage.md
      - how-to/home.md
      - how-to/languages.md
      - how-to/client.md
      - For administrators:
          - how-to/admin/install.md
          - how-to/admin/cluster-administrators.md
          - how-to/admin/proxy.md
          - how-to/admin/clusters.md
          - how-to/admin/signing-in.md
          - how-to/admin/single-sign-on.md
          - how-to/admin/web-applications.md
          - how-to/admin/features.md
          - how-to/admin/go-live.md
          - how-to/admin/operations.md
          - how-to/admin/upgrading.md
          - how-to/admin/troubleshooting.md
          - how-to/admin/from-open-ondemand.md
      - For developers:
          - how-to/develop/testing.md
          - how-to/develop/adding-a-scheduler.md
          - how-to/develop/translating.md
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/api-routes.md
      - reference/schedulers/index.md
      - reference/schedulers/pbs.md
      - reference/schedulers/gridengine.md
      - reference/schedulers/oar.md
      - reference/accessibility.md
      - For administrators:
          - reference/settings.md
          - reference/site-file.md
          - reference/performance.md
  - Explanation:
      - explanation/clusters.md
      - For administrators:
          - explanation/security.md
          - explanation/reliability.md
          - explanation/scheduler-load.md
      - For developers:
          - explanation/architecture.md
