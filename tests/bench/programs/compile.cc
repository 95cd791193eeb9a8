// Keeps g++ -O2 busy for a few seconds, nearly all of it in the templates of <regex>.
#include <regex>

bool is_word(const std::string &text)
{
    return std::regex_match(text, std::regex("[a-z]+"));
}
