// Without deep links, which Swagger UI puts inside buttons, where a screen reader cannot reach them.
SwaggerUIBundle({
  url: "{{ schema_url|escapejs }}",
  dom_id: "#swagger-ui",
  requestInterceptor(request) {
    request.headers["{{ csrf_header_name }}"] = "{{ csrf_token }}";
    return request;
  },
});
