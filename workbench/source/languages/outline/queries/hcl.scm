; A block is named by its type and labels, as in resource.aws_instance.web.
(config_file (body (block . (identifier) @_type (body (attribute . (identifier) @name) @definition.variable)))
  (#eq? @_type "locals") (#set! prefix "local."))
(config_file (body (block . (identifier) @name . [(string_lit) (identifier)]* @name . (block_start)) @definition.block)
  (#not-eq? @name "locals"))
(config_file (body (attribute . (identifier) @name) @definition.variable))

((block . (identifier) @_type
  (body (attribute . (identifier) @_key (expression (literal_value (string_lit) @path))) @import.module))
  (#eq? @_type "module") (#eq? @_key "source"))

; Pins
[(config_file) (body) (object) (tuple)] @list
[(string_lit) (quoted_template) (heredoc_template)] @text
(numeric_lit) @number
(expression . "(") @brackets
(object "," @optional)
((comment) @directive (#match? @directive "tflint-ignore|tfsec:|checkov:|trivy:"))
