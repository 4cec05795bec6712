# <weft/out_of_core.hpp>: transfers in the background.
weft_needs(Threads)
weft_define_component(LINK Threads::Threads)
