resources: [access.yaml, server.yaml, probes.yaml]
images:
  # Build the Dockerfile, push the image where the nodes can pull it, and name it here.
  - {name: huddle, newName: huddle, newTag: dev}
