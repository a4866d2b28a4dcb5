schema: [schema.graphql]
exec: {filename: exec/exec_gen.go, package: exec, worker_limit: 1}
model: {filename: model/model_gen.go, package: model}
omit_complexity: true
omit_slice_element_pointers: true
omit_gqlgen_version_in_file_notice: true
omit_root_models: true
omit_enum_json_marshalers: true
resolvers_always_return_pointers: true
omit_resolver_fields: true
skip_mod_tidy: true
skip_validation: true
models:
  Long: {model: github.com/99designs/gqlgen/graphql.Int64}
  Float: {model: github.com/foghorn/foghorn/internal/output/graph/scalar.Float}
  Cluster:
    extraFields:
      View: {type: "*github.com/foghorn/foghorn/internal/model/view.View"}
      Board: {type: "*github.com/foghorn/foghorn/internal/store/board.Cluster"}
    fields:
      findings: {resolver: true}
      pastFindings: {resolver: true}
      finding: {resolver: true}
      incidents: {resolver: true}
      changes: {resolver: true}
      checks: {resolver: true}
      figures: {resolver: true}
      brokers: {resolver: true}
      topics: {resolver: true}
      topic: {resolver: true}
      groups: {resolver: true}
      group: {resolver: true}
      series: {resolver: true}
      sources: {resolver: true}
  Group:
    extraFields:
      Of: {type: "*github.com/foghorn/foghorn/internal/model/view.Group"}
      View: {type: "*github.com/foghorn/foghorn/internal/model/view.View"}
    fields:
      timeline: {resolver: true}
      members: {resolver: true}
      partitions: {resolver: true}
  Finding:
    extraFields:
      Of: {type: "*github.com/foghorn/foghorn/internal/model/finding.Finding"}
      View: {type: "*github.com/foghorn/foghorn/internal/model/view.View", description: "that has it, unless it is past"}
      Past: {type: "*github.com/foghorn/foghorn/internal/model/view.Account"}
    fields:
      damage: {resolver: true}
      timeline: {resolver: true}
      changes: {resolver: true}
      markdown: {resolver: true}
  Topic:
    extraFields:
      Of: {type: "*github.com/foghorn/foghorn/internal/model/view.Topic"}
    fields:
      readers: {resolver: true}
      transactionalProducers: {resolver: true}
      partitions: {resolver: true}
