CREATE (:Model {
  id: $scenario, settings: $settings, digest: $digest, made_from: $made_from, encoder: $encoder,
  topic: $topic, centroids: $centroids, data: $data
})
