"""A model of the standard library: its names, and how its containers pass values on."""

from collections.abc import Callable

from workbench.source.languages.javascript import terms as t
from workbench.source.languages.javascript.values import (
    EXTERNAL,
    UNKNOWN,
    Value,
    anonymous,
    builtin,
    options_of,
    part,
    union,
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GLOBALS = _words("""
    AbortController AbortSignal AggregateError ArrayBuffer ArrayBufferLike ArrayBufferView Atomics
    BigInt BigInt64Array BigUint64Array Blob Boolean BroadcastChannel Buffer Bun Capitalize
    ConstructorParameters CSS CustomEvent DataView Date Deno Document DocumentFragment Element Error
    EvalError Event EventListener EventSource EventTarget Exclude Extract File FileList FileReader
    FinalizationRegistry Float32Array Float64Array FormData Function Headers Image Infinity
    Int16Array Int32Array Int8Array IntersectionObserver Intl JSON JSX Lowercase Math MessageChannel
    MutationObserver NaN Node NodeJS NodeList Number Object Parameters PropertyDescriptor
    PropertyKey Proxy RangeError React ReadableStream ReferenceError Reflect RegExp RegExpExecArray
    RegExpMatchArray Request RequestInit ResizeObserver Response SharedArrayBuffer Storage String
    Symbol SyntaxError TemplateStringsArray TextDecoder TextEncoder ThisType TransformStream
    TypeError URIError URL URLSearchParams Uint16Array Uint32Array Uint8Array Uint8ClampedArray
    Uncapitalize Uppercase WebAssembly WebSocket Window Worker WritableStream XMLHttpRequest
    __dirname __filename addEventListener alert arguments atob btoa cancelAnimationFrame
    clearImmediate clearInterval clearTimeout confirm console crypto customElements decodeURI
    decodeURIComponent document encodeURI encodeURIComponent escape eval fetch getComputedStyle
    global globalThis history isFinite isNaN localStorage location matchMedia module navigator
    parseFloat parseInt performance process prompt queueMicrotask removeEventListener
    requestAnimationFrame requestIdleCallback require self sessionStorage setImmediate setInterval
    setTimeout structuredClone unescape window
    ClassDecorator IArguments IteratorResult MethodDecorator ParameterDecorator PropertyDecorator
    after afterAll afterEach before beforeAll beforeEach describe expect it jest suite test vi
""")
_LISTS = _words("""
    Array ReadonlyArray ArrayLike Set ReadonlySet WeakSet Iterable IterableIterator Iterator
    Generator AsyncIterable AsyncIterableIterator AsyncGenerator
""")
_MAPS = _words("Map ReadonlyMap WeakMap")
_PROMISES = _words("Promise PromiseLike")
_SAME = _words("Partial Required Readonly NonNullable Pick Omit Exclude Extract NoInfer")
COMPUTED = _words("ReturnType InstanceType Awaited")
_CONTAINERS = _LISTS | _MAPS | _PROMISES | {"Record", "WeakRef"}
_KNOWN = _GLOBALS | _CONTAINERS | _SAME | COMPUTED

_RETURN_ITEM = _words("at find findLast pop shift deref")
_RETURN_LIST = _words("concat filter reverse slice sort splice toReversed toSorted values add")
_VISITS = _words("every filter find findIndex findLast findLastIndex flatMap forEach map some")
OBJECT_METHODS = _words("hasOwnProperty isPrototypeOf propertyIsEnumerable toString valueOf")


def is_builtin(value: Value, name: str) -> bool:
    return value.kind == t.BUILTIN and value.key == name


def global_value(name: str) -> Value:
    known = name in _KNOWN or name.startswith(("HTML", "SVG", "DOM")) or name.endswith("Event")
    return Value("external", key=name) if known else UNKNOWN


def generic(name: str, arguments: list[Value]) -> Value:
    """Return an instance of a global type."""
    if name in _SAME:
        return arguments[0] if arguments else UNKNOWN
    if name == "Object":  # in JSDoc, any object; or Object<K, V>
        return builtin("Record", *arguments) if arguments else UNKNOWN
    if name in _CONTAINERS:
        family = "Array" if name in _LISTS else "Map" if name in _MAPS else name
        return builtin("Promise" if name in _PROMISES else family, *arguments)
    return EXTERNAL


def each(value: Value) -> Value:
    """Return the item that iterating over a value yields."""
    if value.kind == t.EITHER:
        return union([each(one) for one in value.parts])
    if value.kind == t.TUPLE:
        return anonymous(union(list(value.parts)))
    if is_builtin(value, "Map"):
        return Value(t.TUPLE, parts=value.parts)
    return part(value, 0) if is_builtin(value, "Array") else UNKNOWN


def awaited(value: Value) -> Value:
    options = options_of(value)
    return union([part(one, 0) if is_builtin(one, "Promise") else one for one in options])


def callback(receiver: Value, method: str) -> list[Value]:
    """Return the values with which a method of a container calls its first argument."""
    if receiver.key == "Promise":
        return [part(receiver, 0)] if method == "then" else []
    if receiver.key == "Map":
        return [part(receiver, 1), part(receiver, 0)] if method == "forEach" else []
    item = each(receiver)
    if method in ("sort", "toSorted"):
        return [item, item]
    if method in ("reduce", "reduceRight"):
        return [UNKNOWN, item]
    return [item] if method in _VISITS else []


def result(receiver: Value, method: str, called: Callable[[], Value]) -> Value:
    """Return the result of a container's method. `called` gives that of its callback."""
    if receiver.key == "Promise":
        return builtin("Promise", awaited(called())) if method == "then" else receiver
    if receiver.key == "Map":
        if method in ("keys", "values"):
            return builtin("Array", part(receiver, 1 if method == "values" else 0))
        if method == "get":
            return part(receiver, 1)
        return receiver if method in ("entries", "set") else EXTERNAL
    if method in _RETURN_ITEM:
        return part(receiver, 0) if receiver.key == "WeakRef" else each(receiver)
    if method in _RETURN_LIST:
        return builtin("Array", each(receiver))
    if method == "map":
        return builtin("Array", called())
    if method == "entries":
        return builtin("Array", Value(t.TUPLE, parts=(EXTERNAL, each(receiver))))
    return EXTERNAL if method in ("join", "includes", "indexOf") else UNKNOWN


def call(name: str, first: Value, types: list[Value], new: bool) -> Value:
    """Return the result of a builtin or third-party call, from its first and its type arguments."""
    if not types and (known := _static_result(name, first)):
        return known
    if new:
        return generic(name, types)
    # It may hand back what the project gave it.
    ours = any(one.kind not in ("unknown", "external") for one in (first, *types))
    return UNKNOWN if ours else EXTERNAL


def _static_result(name: str, first: Value) -> Value | None:
    """Return the result of a function such as Array.from, given its first argument."""
    if name in ("Array.from", "Set"):
        return builtin("Array", each(first))
    if name == "Promise.resolve":
        return builtin("Promise", awaited(first))
    if name == "Promise.all":
        if first.kind == t.TUPLE:
            return builtin("Promise", Value(t.TUPLE, parts=tuple(map(awaited, first.parts))))
        return builtin("Promise", builtin("Array", awaited(each(first))))
    if name in ("Object.values", "Object.entries"):
        item = part(first, 1) if is_builtin(first, "Record") else UNKNOWN
        pair = Value(t.TUPLE, parts=(EXTERNAL, item))
        return builtin("Array", item if name == "Object.values" else pair)
    return anonymous(first) if name == "Proxy" else UNKNOWN if name == "JSON.parse" else None
