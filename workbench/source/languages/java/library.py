"""The few JDK types through which a project's own types travel: containers, streams and functions.

A row is `name<variables> supertypes...`, then methods as `names(parameters)result`. A single capital
is a type variable, `_` is any type, and a `*` ends variable arguments. A method that starts with `!`
is the one that a lambda implements. Only Object is listed in full.
"""

import re
from functools import cache
from typing import Any

from workbench.source.languages.java import shapes as s
from workbench.source.languages.java.shapes import Header, Written

_TABLE = {
    "java.lang": {
        "Object": "toString()String hashCode()int equals(_)boolean getClass()Class clone()_"
        " notify,notifyAll,finalize()void wait(_*)void",
        "String CharSequence": "length()int isEmpty()boolean charAt(_)char",
        "CharSequence": "",
        "Runnable": "!run()void",
        "Class<T>": "cast(_)T newInstance()T getEnumConstants()[<T>",
        "Enum<E>": "name()String ordinal()int compareTo(E)int",
        "Iterable<T>": "iterator()Iterator<T> forEach(Consumer<T>)void spliterator()Spliterator<T>",
        "ThreadLocal<T>": "get()T withInitial(Supplier<S>)ThreadLocal<S>",
        "InheritableThreadLocal<T> ThreadLocal<T>": "",
    },
    "java.lang.ref": {
        "Reference<T>": "get()T",
        "WeakReference<T> Reference<T>": "WeakReference(T,_*)_",
        "SoftReference<T> Reference<T>": "SoftReference(T,_*)_",
    },
    "java.util": {
        "Iterator<E>": "next()E hasNext()boolean forEachRemaining(Consumer<E>)void",
        "ListIterator<E> Iterator<E>": "previous()E",
        "Spliterator<T>": "",
        "AbstractQueue<E> Queue<E>": "",
        "Enumeration<E>": "nextElement()E",
        "Collection<E> Iterable<E>": "stream,parallelStream()Stream<E> size()int isEmpty()boolean"
        " removeIf(Predicate<E>)boolean add(E)boolean contains(_)boolean",
        "List<E> Collection<E>": "get,remove(_)E getFirst,getLast,removeFirst,removeLast()E"
        " set(_,E)E subList(_,_)List<E> listIterator(_*)ListIterator<E> sort(Comparator<E>)void"
        " replaceAll(UnaryOperator<E>)void of(T*)List<T> copyOf(Iterable<T>)List<T>",
        "Set<E> Collection<E>": "of(T*)Set<T> copyOf(Iterable<T>)Set<T>",
        "SortedSet<E> Set<E>": "first,last()E",
        "NavigableSet<E> SortedSet<E>": "floor,ceiling,lower,higher(_)E pollFirst,pollLast()E",
        "Queue<E> Collection<E>": "peek,poll,remove,element()E",
        "Deque<E> Queue<E>": "pop,getFirst,getLast,peekFirst,peekLast,pollFirst,pollLast"
        ",removeFirst,removeLast()E descendingIterator()Iterator<E>",
        "ArrayList<E> List<E>": "ArrayList(Iterable<E>)_",
        "LinkedList<E> List<E> Deque<E>": "LinkedList(Iterable<E>)_",
        "Vector<E> List<E>": "elementAt(_)E firstElement,lastElement()E elements()Enumeration<E>",
        "Stack<E> Vector<E>": "peek,pop()E",
        "HashSet<E> Set<E>": "HashSet(Iterable<E>)_",
        "TreeSet<E> NavigableSet<E>": "",
        "ArrayDeque<E> Deque<E>": "",
        "PriorityQueue<E> Queue<E>": "",
        **{f"{name}<E> Set<E>": "" for name in ("LinkedHashSet", "EnumSet", "AbstractSet")},
        "AbstractList<E> List<E>": "",
        "AbstractCollection<E> Collection<E>": "",
        "Map<K,V>": "get,remove(_)V put,putIfAbsent,getOrDefault,replace(_,_)V size()int"
        " computeIfAbsent(_,Function<K,V>)V compute,computeIfPresent(_,BiFunction<K,V,V>)V"
        " merge(_,_,BiFunction<V,V,V>)V keySet()Set<K> values()Collection<V>"
        " entrySet()Set<Map.Entry<K,V>> forEach(BiConsumer<K,V>)void",
        "Map.Entry<K,V>": "getKey()K getValue()V",
        "SortedMap<K,V> Map<K,V>": "firstKey,lastKey()K",
        "NavigableMap<K,V> SortedMap<K,V>": "firstEntry,lastEntry()Map.Entry<K,V>"
        " floorEntry,ceilingEntry,lowerEntry,higherEntry(_)Map.Entry<K,V>",
        "TreeMap<K,V> NavigableMap<K,V>": "",
        **{
            f"{name}Map<K,V> Map<K,V>": f"{name}Map(Map<K,V>)_"
            for name in ("Hash", "LinkedHash", "WeakHash", "IdentityHash", "Enum", "Abstract")
        },
        "Hashtable<K,V> Map<K,V>": "",
        "Optional<T>": "get()T orElse,orElseGet(_)T orElseThrow(_*)T of,ofNullable(U)Optional<U>"
        " map(Function<T,U>)Optional<U> flatMap(Function<T,Optional<U>>)Optional<U>"
        " filter(Predicate<T>)Optional<T> or(_)Optional<T> ifPresent(Consumer<T>)void"
        " ifPresentOrElse(Consumer<T>,_)void stream()Stream<T>",
        "Comparator<T>": "!compare(T,T)int reversed()Comparator<T>"
        " comparing,comparingInt,comparingLong,comparingDouble(Function<U,_>,_*)Comparator<U>"
        " thenComparing(Function<T,_>,_*)Comparator<T>",
        "Objects": "requireNonNull,requireNonNullElse,requireNonNullElseGet(T,_*)T",
        "Arrays": "asList(T*)List<T> stream([<T>,_*)Stream<T> copyOf,copyOfRange(T,_*)T"
        " sort([<T>,Comparator<T>)void",
        "Collections": "singletonList(T)List<T> singleton(T)Set<T> sort(List<T>,Comparator<T>)void"
        " unmodifiableList,unmodifiableSet,unmodifiableMap,unmodifiableCollection(T)T",
        "ServiceLoader<S> Iterable<S>": "load(Class<T>,_*)ServiceLoader<T> findFirst()Optional<S>",
    },
    "java.util.function": {
        "Supplier<T>": "!get()T",
        "Consumer<T>": "!accept(T)void",
        "BiConsumer<T,U>": "!accept(T,U)void",
        "Function<T,R>": "!apply(T)R",
        "BiFunction<T,U,R>": "!apply(T,U)R",
        "Predicate<T>": "!test(T)boolean",
        "BiPredicate<T,U>": "!test(T,U)boolean",
        "UnaryOperator<T> Function<T,T>": "",
        "BinaryOperator<T> BiFunction<T,T,T>": "",
        "IntFunction<R>": "!apply(int)R",
        "ToIntFunction<T>": "!applyAsInt(T)int",
        "ToLongFunction<T>": "!applyAsLong(T)long",
        "ToDoubleFunction<T>": "!applyAsDouble(T)double",
    },
    "java.util.stream": {
        "Stream<T>": "filter,takeWhile,dropWhile(Predicate<T>)Stream<T> peek(Consumer<T>)Stream<T>"
        " map(Function<T,R>)Stream<R> flatMap(Function<T,Stream<R>>)Stream<R>"
        " mapToInt,mapToLong,mapToDouble(Function<T,_>)_ sorted(Comparator<T>)Stream<T>"
        " sorted,distinct,parallel,sequential()Stream<T> limit,skip(_)Stream<T>"
        " forEach,forEachOrdered(Consumer<T>)void anyMatch,allMatch,noneMatch(Predicate<T>)boolean"
        " findFirst,findAny()Optional<T> min,max(Comparator<T>)Optional<T> toList()List<T>"
        " reduce(BinaryOperator<T>)Optional<T> reduce(T,BinaryOperator<T>)T iterator()Iterator<T>"
        " collect(Collector<T,_,R>)R of([<U>)Stream<U> of(U*)Stream<U> concat(Stream<U>,_)Stream<U>",
        "StreamSupport": "stream(Spliterator<T>,_)Stream<T>",
        "Collector<T,A,R>": "",
        "Collectors": "toMap(Function<T,_>,Function<T,_>,_*)Collector<T,_,_>"
        " groupingBy,partitioningBy,mapping(Function<T,_>,_*)Collector<T,_,_>"
        " toList()Collector<T,_,List<T>> toSet()Collector<T,_,Set<T>>",
    },
    "java.util.concurrent": {
        "Callable<V>": "!call()V",
        "Future<V>": "get(_*)V",
        "CompletionStage<T>": "toCompletableFuture()CompletableFuture<T>"
        " thenApply,thenApplyAsync(Function<T,U>,_*)CompletableFuture<U>"
        " thenCompose,thenComposeAsync(Function<T,CompletionStage<U>>,_*)CompletableFuture<U>"
        " thenAccept,thenAcceptAsync(Consumer<T>,_*)CompletableFuture"
        " handle,handleAsync(BiFunction<T,java.lang.Throwable,U>,_*)CompletableFuture<U>"
        " whenComplete,whenCompleteAsync(BiConsumer<T,java.lang.Throwable>,_*)CompletableFuture<T>"
        " exceptionally(Function<java.lang.Throwable,T>)CompletableFuture<T>",
        "CompletableFuture<T> Future<T> CompletionStage<T>": "join()T getNow(_)T"
        " completedFuture(U)CompletableFuture<U> supplyAsync(Supplier<U>,_*)CompletableFuture<U>",
        "BlockingQueue<E> Queue<E>": "take()E poll(_,_)E",
        "LinkedBlockingQueue<E> BlockingQueue<E>": "",
        "ArrayBlockingQueue<E> BlockingQueue<E>": "",
        "ConcurrentLinkedQueue<E> Queue<E>": "",
        "ConcurrentLinkedDeque<E> Deque<E>": "",
        "CopyOnWriteArrayList<E> List<E>": "",
        "CopyOnWriteArraySet<E> Set<E>": "",
        "ConcurrentMap<K,V> Map<K,V>": "",
        "ConcurrentHashMap<K,V> ConcurrentMap<K,V>": "",
    },
    "java.util.concurrent.atomic": {
        "AtomicReference<V>": "get()V getAndSet(_)V AtomicReference(V)_"
        " updateAndGet,getAndUpdate(UnaryOperator<V>)V",
    },
}
_ROWS: dict[str, tuple[str, str]] = {}
_QUALIFIED: dict[str, str] = {}
for _package, _rows in _TABLE.items():
    for _head, _methods in _rows.items():
        _name = _head.partition(" ")[0].partition("<")[0]
        _QUALIFIED[_name] = f"{_package}.{_name}"
        _ROWS[f"{_package}.{_name}"] = (_head, _methods)
KNOWN = _ROWS.keys()


def _types(listed: str) -> tuple[Written, ...]:
    stack: list[list[Written]] = [[]]
    for word in re.findall(r"[\w.\[]+|[<>]", listed):
        if word == "<":
            stack.append([stack[-1].pop()])
        elif word == ">":
            closed = tuple(stack.pop())
            stack[-1].append(closed)
        elif len(word) == 1 and word.isupper():
            stack[-1].append((s.VARIABLE, word))
        else:
            stack[-1].append(None if word == "_" else _QUALIFIED.get(word, word))
    return tuple(stack[0])


@cache
def declaration(name: str) -> tuple[Header, dict[str, list[Any]]]:
    """Return the header and members of a library class; for most we know none."""
    head, methods = _ROWS.get(name, ("_", ""))
    own, *supers = _types(head)
    variables = tuple(name for _, name in own[1:]) if isinstance(own, tuple) else ()
    members: dict[str, list[Any]] = {}
    function = None
    for mark, names, listed, result in re.findall(r"(!?)([\w,]+)\((\S*)\)(\S+)", methods):
        parameters, flags = _types(listed), 0
        if listed.endswith("*"):
            parameters, flags = (*parameters[:-1], (s.ARRAY, parameters[-1])), s.VARARGS
        free = sorted(set(re.findall(r"\b[A-Z]\b", f"{listed} {result}")) - set(variables))
        signature = (parameters, _types(result)[0], flags, tuple(free))
        function = signature if mark else function
        for method in names.split(","):
            members.setdefault(f"{name}.{method}", [None]).append(signature)
    kind = "interface" if function else "class"
    return Header(kind, None, None, variables, supers, function=function), members
