apiVersion: v2
name: slugring
description: A URL shortener that runs as a cluster of identical nodes
type: application
kubeVersion: ">=1.27.0-0"
# A release sets both versions to its own.
version: 0.0.0
appVersion: latest
