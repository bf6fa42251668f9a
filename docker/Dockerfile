# Build from the repository's root: docker build -f docker/Dockerfile -t scriptkb .
FROM python:3.11-slim

# .dockerignore limits this to the package's sources.
COPY . /src
RUN pip install --no-cache-dir /src

# A new named volume inherits its mount point's owner, so these must be the user's.
RUN useradd --create-home --uid 1000 kb \
    && install --directory --owner kb --group kb /data /models
USER kb

# The encoder is downloaded here on first use.
ENV HF_HOME=/models
WORKDIR /data
VOLUME ["/data", "/models"]

EXPOSE 8000
ENTRYPOINT ["kb"]
CMD ["--help"]
