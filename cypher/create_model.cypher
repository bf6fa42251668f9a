CREATE (:Model {
  id: $scenario, settings: $settings, digest: $digest, topic: $topic, centroids: $centroids,
  data: $data
})
