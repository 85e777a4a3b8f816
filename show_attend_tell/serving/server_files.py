"""The files beside an export that start its server. Each is written once, for the user to edit."""

COMPOSE = r"""# `docker compose up --wait` starts TF Serving, and returns once the model is ready.
services:
  captioner:
    # WebP photos need a server of TensorFlow 2.20 or later.
    image: tensorflow/serving:2.19.1
    platform: linux/amd64
    # The server has no passwords, so only this machine may reach it.
    ports:
      - "127.0.0.1:8500:8500" # gRPC
      - "127.0.0.1:8501:8501" # REST
    volumes:
      - .:/models/captioner:ro
    environment:
      MODEL_NAME: captioner
      TF_ENABLE_ONEDNN_OPTS: "1"
    # Enough for the default model with large photos, or for two versions of it at a changeover.
    mem_limit: 4g
    restart: unless-stopped
    # Batching gains nothing on a CPU, and lets a corrupt photo fail the requests of other clients.
    # command: [--enable_batching, --batching_parameters_file=/models/captioner/batching.config]
    healthcheck:
      # The model's status is AVAILABLE once it is loaded and warmed up. The image has no curl.
      test:
        - CMD
        - bash
        - -c
        - >-
          exec 3<>/dev/tcp/127.0.0.1/8501 &&
          printf 'GET /v1/models/captioner HTTP/1.0\r\n\r\n' >&3 &&
          grep -q AVAILABLE <&3
      interval: 5s
      start_period: 5m
"""

# On two slow cores, a full queue is still answered within the server's 30 seconds for REST.
BATCHING = """\
max_batch_size { value: 8 }
batch_timeout_micros { value: 10000 }
max_enqueued_batches { value: 3 }
num_batch_threads { value: 1 }
"""
