# UNTESTED: this image has never been built.
#   docker build -f deploy/Dockerfile -t flaky-tracker .
#   docker run -p 127.0.0.1:8501:8501 -v tracker:/data -e GITHUB_TOKEN flaky-tracker
FROM python:3.11-slim

RUN apt-get update && apt-get install -y --no-install-recommends git && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY deploy/constraints.txt deploy/
COPY tracker tracker
COPY jobs jobs
RUN pip install --no-cache-dir -c deploy/constraints.txt ".[postgres,apprise]"
RUN useradd --create-home --home-dir /data tracker

USER tracker
WORKDIR /data
VOLUME /data
ENV TRACKER_DATABASE_URL=sqlite:////data/tracker.db TRACKER_HOST=0.0.0.0
EXPOSE 8501
ENTRYPOINT ["flaky-tracker"]
CMD ["serve"]
