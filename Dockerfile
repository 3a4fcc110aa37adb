FROM python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/hpcportal && /opt/hpcportal/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.12-slim
COPY --from=build /opt/hpcportal /opt/hpcportal
RUN useradd --system --uid 10001 portal && install --directory --owner portal --mode 700 /data
ENV PATH=/opt/hpcportal/bin:$PATH PORTAL_DATA_DIR=/data
USER portal
WORKDIR /data
VOLUME /data
ENTRYPOINT ["hpcportal"]
