// Appended to a kernel's source. It spells a kernel's parameter types as a list of numbers, which
// the compiler then writes into the name of `signature<…>`. Each type is: kind, size, alignment;
// an array adds its length and its element, a struct the count of its fields and each of them.
struct __half;
struct __nv_bfloat16;

namespace gpu_repro_types {

typedef unsigned long long Number;
enum Kind : Number { Opaque, Unsigned, Signed, Float, Bool, Pointer, Array, Struct, Half, BrainFloat };

template <Number... Ns> struct List {};
template <Number... As, Number... Bs> __device__ List<As..., Bs...> operator+(List<As...>, List<Bs...>) { return {}; }
template <class T, Kind Is> using Head = List<Is, sizeof(T), alignof(T)>;

template <class T> struct Describe;
template <class... Ts> using Each = decltype((List<>{} + ... + typename Describe<Ts>::Type{}));

template <class T, Number Count> struct Fields { using Type = Head<T, Opaque>; };
template <class T, class... Ts> using WithFields = decltype(Head<T, Struct>{} + List<sizeof...(Ts)>{} + Each<Ts...>{});
template <class T, Number Count, class = void> struct Takes { static constexpr bool value = false; };
template <class...> using Void = void;

GPU_REPRO_FIELD_COUNTS

// The most initialisers that the type takes is the count of its fields.
template <class T, Number Count> __device__ constexpr Number field_count() {
    if constexpr (Count == 0) return 0;
    else if constexpr (Takes<T, Count>::value) return Count;
    else return field_count<T, Count - 1>();
}

template <class T> __device__ auto describe() {
    if constexpr (__is_enum(T)) return typename Describe<__underlying_type(T)>::Type{};
    else if constexpr (__is_union(T)) return Head<T, Opaque>{};
    else if constexpr (!__is_class(T)) return Head<T, (T(1) / T(2) != T(0)) ? Float : (T(-1) < T(1)) ? Signed : Unsigned>{};
    else if constexpr (GPU_REPRO_OPENS(T)) return typename Fields<T, field_count<T, GPU_REPRO_MOST_FIELDS>()>::Type{};
    else return Head<T, Opaque>{};
}

template <class T> struct Describe { using Type = decltype(describe<T>()); };
template <class T> struct Describe<const T> : Describe<T> {};
template <class T> struct Describe<volatile T> : Describe<T> {};
template <class T> struct Describe<T*> { using Type = Head<T*, Pointer>; };
template <class T> struct Describe<T* __restrict__> : Describe<T*> {};
template <class T> struct Describe<T&> : Describe<T*> {};
template <> struct Describe<bool> { using Type = Head<bool, Bool>; };
template <> struct Describe<__half> { using Type = Head<short, Half>; };
template <> struct Describe<__nv_bfloat16> { using Type = Head<short, BrainFloat>; };
template <class T, size_t Len> struct Describe<T[Len]> { using Type = decltype(Head<T[Len], Array>{} + List<Len>{} + Each<T>{}); };
template <class T, size_t Len> struct Describe<const T[Len]> : Describe<T[Len]> {};

template <class... Ts> __device__ Each<Ts...> parameters(void (*)(Ts...)) { return {}; }
template <class Described> __global__ void signature() {}

}
