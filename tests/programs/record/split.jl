# heavy takes three times as long as light.
@noinline function spin(count, x)
    for _ in 1:count
        x = (x ⊻ (x >> 29)) * 0x9e3779b97f4a7c15
    end
    x
end
@noinline heavy(x) = spin(3_000_000, x) + 1
@noinline light(x) = spin(1_000_000, x) + 1
# So short that most of its samples fall where it has no frame record.
@noinline tiny(x) = x + 1
@noinline function calls_tiny(x)
    for _ in 1:50_000_000
        x = tiny(x)
    end
    x
end
function main(x)
    for _ in 1:100
        x = light(heavy(x))
    end
    calls_tiny(x)
end
println(main(UInt(length(ARGS) + 1)))
