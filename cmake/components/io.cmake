# <weft/io.hpp>: compressed files, parsed by several threads.
weft_needs(ZLIB)
weft_needs(Threads)
weft_define_component(LINK ZLIB::ZLIB Threads::Threads)
