apiVersion: v2
name: foghorn
description: A Kafka monitor that names eviction loops, predicts them, and says what to change.
type: application
version: 0.1.0
appVersion: 0.1.0
