"""What people call the language of a source file, whether it is read or not."""

from workbench.source.languages.table import NOTEBOOK, OTHER_SCRIPT, Language, ending, language_of

# Those that are not just the row's name with a capital.
_READ = {
    "c_header": "C or C++ header",
    "cpp": "C++",
    "csharp": "C#",
    "css": "CSS",
    "hcl": "HCL",
    "javascript": "JavaScript or TypeScript",
    "markup": "HTML",
    "php": "PHP",
    "sql": "SQL",
}
# Languages that nothing reads. Their files are counted, so that no reply passes over them.
_UNREAD = {
    "Ada": ".adb .ads",
    "Apex": ".trigger .apex",
    "Assembly": ".asm .s",
    "AWK": ".awk",
    "Batch": ".bat .cmd",
    "Bazel": ".bzl",
    "C++ module or Arduino sketch": ".cppm .ixx .ino",
    "Clojure": ".clj .cljc .cljs",
    "CMake": ".cmake",
    "COBOL": ".cbl .cob .cpy",
    "CoffeeScript": ".coffee",
    "Crystal": ".cr",
    "CUDA": ".cu .cuh",
    "Cython": ".pyx .pxd .pxi",
    "D": ".d",
    "EEx": ".eex .heex .leex",
    "EJS": ".ejs",
    "Elm": ".elm",
    "ERB": ".erb",
    "Ember template": ".gjs .gts",
    "Erlang": ".erl .hrl",
    "F#": ".fs .fsi .fsx",
    "fish": ".fish",
    "Fortran": ".f .for .f90 .f95 .f03 .f08",
    "GDScript": ".gd",
    "Gleam": ".gleam",
    "GraphQL": ".graphql .gql",
    "Groovy": ".groovy .gvy",
    "Haml or Slim": ".haml .slim",
    "Handlebars": ".hbs .handlebars .mustache",
    "Haskell": ".hs .lhs",
    "Haxe": ".hx",
    "JSP": ".jsp",
    "Julia": ".jl",
    "Lisp or Scheme": ".lisp .el .ss .rkt",
    "Liquid": ".liquid",
    "Luau": ".luau",
    "Marko": ".marko",
    "MDX's code": ".mdx",
    "Mojo": ".mojo",
    "Nim": ".nim",
    "Nix": ".nix",
    "Nunjucks": ".njk",
    "Objective-C or MATLAB": ".m .mm",
    "OCaml": ".ml .mli",
    "Odin": ".odin",
    "Other script": OTHER_SCRIPT,
    "Pascal": ".pas .dpr",
    "Perl": ".pl .pm",
    "PowerShell": ".ps1 .psm1",
    "Protocol Buffers": ".proto",
    "Pug": ".pug",
    "PureScript": ".purs",
    "R": ".r .rmd .qmd",
    "Razor": ".razor .cshtml",
    "ReScript": ".res .resi",
    "Sass or Stylus": ".sass .styl",
    "Shader": ".glsl .hlsl .wgsl .metal .vert .frag",
    "Solidity": ".sol",
    "Tcl": ".tcl",
    "Thrift": ".thrift",
    "Vala": ".vala",
    "Verilog": ".v .sv .svh",
    "VHDL": ".vhd .vhdl",
    "Vim script": ".vim",
    "Visual Basic": ".vb .vbs .bas",
    "Zig": ".zig",
    "zsh": ".zsh",
}
_BY_ENDING = {one: title for title, endings in _UNREAD.items() for one in endings.split()}


def language_title(path: str) -> str | None:
    """Return the name of a file's language, or None if the file is not source code."""
    if ending(path) == NOTEBOOK:
        return "Jupyter notebook"  # which need not be in Python
    if language := language_of(path):
        return title_of(language)
    return _BY_ENDING.get(ending(path))


def title_of(language: Language) -> str:
    return _READ.get(language.name) or language.name.capitalize()
