// Those with a graph that have changed in any way since their links were last looked at.
MATCH (s:Scenario)
WHERE s.settings <> ''
  AND coalesce(s.links_checked, '') <> $version + s.revision + s.digest + s.name
RETURN s.id AS id, s.name AS name, s.former_names AS former_names, s.links_from AS links_from,
  $version + s.revision + s.digest + s.name AS checked
